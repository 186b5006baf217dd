# Draws the plots from results.txt and peers.txt: gnuplot draw.gnuplot
# The order and one field of a series' lines for a routine.
lines(series, routine, field) = sprintf("< sed -nE 's/^%s %s:([0-9]+)[x0-9]* (.* )?%s=([^ ]+).*/\\1 \\3/p' results.txt peers.txt | sort -n", \
                                        series, routine, field)
has(series, routine, field) = system(lines(series, routine, field)[2:]) ne ""
set logscale xy
set xtics (1024, 2048, 4096, 8192, 16384, 32768)
set format y "%g"
set grid
set xlabel "order"
set ylabel "seconds"
set key left top Left reverse font ",10"

array series = ["stock", "slate", "cosma", "cusolver", "scalift", "scalift", "resident"]
array fields = ["scalift", "seconds", "seconds", "scalift", "scalift", "floor", "cublas"]
array titles = ["stock ScaLAPACK", "SLATE (on an H100)", "COSMA (on an H100)", "through cuSOLVER", "Scalift", "floor", \
                "cuBLAS, no transfers"]
array colours = ["#555555", "#e69f00", "#cc79a7", "#d55e00", "#0072b2", "#0072b2", "#009e73"]
do for [i = 1:5] { set style line i linecolor rgb colours[i] linewidth (i == 5 ? 3 : 1) pointtype 2 * i + 3 pointsize 0.7 }
do for [i = 6:7] { set style line i linecolor rgb colours[i] dashtype 2 pointtype -1 }
panel = 'set title "p" . routine; shown = ""; \
    do for [i = 1:|series|] { if (has(series[i], routine, fields[i])) { shown = shown . " " . i } }; \
    plot for [i in shown] lines(series[i + 0], routine, fields[i + 0]) with linespoints linestyle i + 0 title titles[i + 0]'

set terminal svg size 640,440 background "white"
set output "gemm.svg"
set xrange [900:36000]
set yrange [5e-5:3000]
routine = "dgemm"
eval panel

set terminal svg size 960,1080 background "white"
set output "routines.svg"
set xrange [900:18000]
set yrange [1e-4:300]
set multiplot layout 3,2
do for [routine in "dtrsm dpotrf dgesv dgeqrf dsyevd"] { eval panel }
unset multiplot

# The whole jobs of jobs.txt, as pairs of bars.
reset
set terminal svg size 640,340 background "white"
set output "jobs.svg"
seconds(series) = sprintf("< sed -nE 's/^%s .* seconds=([^ ]+).*/\\1/p' jobs.txt", series)
set ytics ("CP2K" 0, "SIESTA with ELSI" 1, "Quantum ESPRESSO" 2, "GPAW" 3, "DFTB+" 4) scale 0
set yrange [4.6:-0.6]
set xrange [0:*]
set offsets 0, 10
set xtics nomirror
set border 3
set xlabel "seconds for the whole job, start-up included"
set key right bottom
set style fill solid noborder
plot for [i = 0:1] seconds(i ? "scalift" : "stock") using (0):0:(0):1:($0 - 0.36 + 0.36 * i):($0 + 0.36 * i) with boxxyerror \
        linecolor rgb (i ? "#0072b2" : "#999999") title (i ? "with Scalift" : "16 cores alone"), \
     for [i = 0:1] seconds(i ? "scalift" : "stock") using 1:($0 - 0.18 + 0.36 * i):(sprintf("%.1f", $1)) with labels left offset 0.5, 0 notitle
