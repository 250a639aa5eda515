limno_layer(discover USES limno_engine FOLDERS columns links dependencies denial graphs matching)
