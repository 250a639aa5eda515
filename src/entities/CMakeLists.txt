limno_layer(entities MERGED USES limno_engine)
