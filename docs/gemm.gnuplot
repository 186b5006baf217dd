# Draws gemm.svg: gnuplot gemm.gnuplot
$seconds << END
# order  Scalift    floor      stock
256      0.0002839  0.00003595 0.0002877
512      0.001059   0.0001438  0.00103
1024     0.000899   0.0005752  0.004424
2048     0.002418   0.002301   0.03366
4096     0.008232   0.009203   0.2092
8192     0.03257    0.03681    2.33
16384    0.176      0.1473     NaN
32768    1.428      1.145      NaN
END
set terminal svg size 640,400 background "white"
set output "gemm.svg"
set title "pdgemm on 16 ranks and one H100, block 64"
set xlabel "order"
set ylabel "TFLOP/s"
set logscale x 2
set logscale y
set key left top
rate(n, t) = 2 * n**3 / t / 1e12
plot $seconds using 1:(rate($1, $3)) with lines dashtype 2 title "floor", \
     "" using 1:(rate($1, $2)) with linespoints pointtype 7 title "Scalift", \
     "" using 1:(rate($1, $4)) with linespoints pointtype 5 title "stock ScaLAPACK"
