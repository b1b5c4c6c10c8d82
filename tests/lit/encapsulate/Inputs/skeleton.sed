# Deletes from motion's nests all that encapsulation may leave there.
# Loop headers and subscripts.
s/for \([^()]*\)//g
s/\[[^]]*\]//g
# Affine conditions that protect a read.
s/[xy] \+ v[xy] (< 0|>= [WH]( \/ [24])?)/AFFINE/g
s/AFFINE( *\|\| *AFFINE)* *\? 0 ://g
# Calls whose arguments are names.
s/heddle_\w+\([A-Za-z0-9_, ]*\)/CALL/g
# Declarations and assignments of those.
s/(int +)?\w+( = \w+)?(, \w+( = \w+)?)*;//g
s/[{} ]+$//
