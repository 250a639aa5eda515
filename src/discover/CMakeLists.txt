limno_layer(discover MERGED USES limno_engine FOLDERS columns links dependencies denial graphs matching)
