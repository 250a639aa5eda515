limno_layer(match MERGED FOLDERS similarity trained USES limno_learn)
