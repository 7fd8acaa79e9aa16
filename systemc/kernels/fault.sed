# Plants a fault in the tuned path alone, to show that lockstep notices one:
#   sed -i -f systemc/kernels/fault.sed systemc/kernels/*.cc systemc/kernels/*.h
# Every floating-point CMux then adds 1 too much to each coefficient. No guard fires, and the error is far
# below the noise, so results still decrypt.
s/kRoundingBias = 0x1\.8p52;/kRoundingBias = 0x1.8p52 + 1;/
