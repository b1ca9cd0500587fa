#!/bin/sh
# Stands in for a finite-element program. Usage: beam.sh WIDTH HEIGHT, in millimetres.
# Prints the mass (kg) and the tip deflection (mm) of a steel cantilever, 1 m long, under 1 kN.
# Like a real solver it has a bad region: on a slender section it hangs.
export LC_ALL=C
if awk -v w="$1" -v h="$2" 'BEGIN { exit !(h > 5 * w) }'; then
  sleep 600
fi
awk -v w="$1" -v h="$2" 'BEGIN { printf "%.12g %.12g\n", 7.85e-3 * w * h, 4e12 / (210e3 * w * h^3) }'
