limno_layer(exchange MERGED USES limno_engine FOLDERS chase core compare search output)
