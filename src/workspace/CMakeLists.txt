limno_layer(workspace USES limno_engine FOLDERS storage)
