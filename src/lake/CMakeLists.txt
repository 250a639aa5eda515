limno_layer(lake MERGED USES limno_engine FOLDERS evaluate index minhash select pipeline tabulate)
