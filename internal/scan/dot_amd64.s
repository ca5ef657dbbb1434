//go:build !purego

#include "textflag.h"

// func sumLanesAssembly(x, y []float32, sums *[4]float64)
TEXT ·sumLanesAssembly(SB), NOSPLIT, $0-56
	MOVQ   x_base+0(FP), SI
	MOVQ   x_len+8(FP), CX
	MOVQ   y_base+24(FP), DI
	XORQ   AX, AX
	VXORPD Y0, Y0, Y0
	JMP    test

loop:
	VCVTPS2PD (SI)(AX*4), Y1
	VCVTPS2PD (DI)(AX*4), Y2
	VMULPD    Y1, Y2, Y1
	VADDPD    Y1, Y0, Y0
	ADDQ      $4, AX

test:
	CMPQ    AX, CX
	JLT     loop
	MOVQ    sums+48(FP), DX
	VMOVUPD Y0, (DX)
	VZEROUPPER
	RET
