limno_layer(cluster MERGED USES limno_engine FOLDERS detect pieces plan views)
