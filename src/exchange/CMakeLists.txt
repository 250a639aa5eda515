limno_layer(exchange USES limno_engine FOLDERS chase core compare search output)
