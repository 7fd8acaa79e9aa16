# Plants a fault in a copy of the tree: sed -i -f rtl/fault.sed rtl/*/*.sv
# One bit of a partial product in mod_mul sticks at 0. Timing is unchanged, and results stay below p.
s/\(ll_q <= \)\(64'(a_i\[31:0\]) \* 64'(b_i\[31:0\])\);/\1(\2) \& ~64'd1;/
