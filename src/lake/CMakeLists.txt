limno_layer(lake USES limno_engine FOLDERS evaluate index minhash select pipeline tabulate)
