# Draws error.svg from two outputs of the error benchmark:
#     make -s bench ONLY=error ARGS=MODEL | grep -v == > statue.txt    and the same for ship.txt
#     gnuplot error.gnuplot > error.svg
set terminal svg size 900,380 font "sans-serif,12" background "white"
set multiplot layout 1,2
set logscale xy
set format "10^{%T}"
set grid
set key bottom left reverse Left
set xlabel "triangles in the cut"
set ylabel "error, in radii of the mesh"
do for [mesh in "statue ship"] {
    set title mesh
    data = mesh.".txt"
    plot data index 1 using 1:3 with lines linecolor "#d95f02" linewidth 2 title "fast: measured", \
         data index 1 using 1:2 with lines linecolor "#d95f02" dashtype 2 title "fast: stored", \
         data index 0 using 1:3 with lines linecolor "#1f5fbf" linewidth 2 title "default: measured", \
         data index 0 using 1:2 with points linecolor "#1f5fbf" pointtype 6 pointsize 0.6 title "default: stored"
}
unset multiplot
