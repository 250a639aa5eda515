limno_layer(workspace MERGED USES limno_engine FOLDERS storage)
