limno_layer(discover USES limno_engine FOLDERS columns links dependencies denial graphs matching)
# Until every miner is in limno::discovery: limno::discover is the public function.
target_compile_definitions(limno_discover PRIVATE discover=discovery)
