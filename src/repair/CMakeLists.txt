limno_layer(repair USES limno_engine)
