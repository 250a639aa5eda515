limno_layer(profile MERGED USES limno_table)
