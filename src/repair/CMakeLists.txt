limno_layer(repair MERGED USES limno_engine)
