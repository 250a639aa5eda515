limno_layer(lake USES limno_engine FOLDERS index minhash select pipeline tabulate)
