# Tests of the project as a whole: its examples, manual, layers, error messages and packages.
include(Manual.cmake)

# nashkit_test_example(NAME [OPTIONS ...] EXPECT PATTERN...)
function(nashkit_test_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;EXPECT")
  add_test(NAME example.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_output ${arg_EXPECT}
                                        -- $<TARGET_FILE:test_programs> ${name} ${arg_OPTIONS})
endfunction()

nashkit_test_example(matching_pennies EXPECT "^default +0.428571 +0.285714" "^regularised .*e-02" "^sampled +0.4[23][0-9]+ +0.2[89]")
nashkit_test_example(cournot EXPECT " 3 +Coordinated .*e-0[7-9] +.0.7713" "10 +Coordinated .*e-0[7-9] +.2.0132"
                     "30 +Coordinated .*e-0[7-9] +.2.2550")
nashkit_test_example(vehicles OPTIONS --vehicles 10 --rounds 10000 EXPECT "10000 +[0-9][.][0-9]+%")
nashkit_test_example(routing EXPECT "Coordinated: converged" "B-C +0.8000 +0.8 +7.057")
nashkit_test_example(repeated_routing OPTIONS --days 100 EXPECT "^GP-MW +0[.]" "^Exp3 +[1-9]")
nashkit_test_example(dispatch EXPECT "^converged" "largest gain (0|[0-9.]+e-)" " 3 +555.5( +18.54){5}" " 18 +982.4 .* 43.22 +20.18" "warm start: converged")
nashkit_test_example(feedback_game EXPECT "solve: converged" "^distance .*e-(0[7-9]|1)")
nashkit_test_example(outages OPTIONS --rounds 10000 EXPECT "^closed form +2.625 +5.625 +3.625" "^solve +2.6[0-9]+ +5.6[0-9]+ +3.6")
nashkit_test_example(p1_solutions EXPECT "^Nash( +[(]0.1, 1[)]){2}" "^KS( +[(]0.2, 1[)]){2}"
                     "^copula-KS( +[(]0.15, 0.95[)]){2}")
nashkit_test_example(compromise EXPECT "^KS( +0[.][45][0-9]+){4}")
nashkit_test_example(building_calibration OPTIONS --evaluations 16 EXPECT "^living room .* 20.4 +[-+][0-4][.]")
nashkit_test_example(epidemic_calibration OPTIONS --evaluations 16 --initial 16 EXPECT "^adults_5 +31 +[0-9]")
nashkit_test_example(heat_game EXPECT "^mean flux +(2.00|1.99)" "^mean temperature +(1.60|1.59)")
nashkit_test_example(batch_queue EXPECT "after 24 evaluations, of which [1-9] failed" "objectives .*observed")
nashkit_test_example(circuit_filter OPTIONS --evaluations 6 EXPECT "after 6 evaluations$" "utopia .*gain at 100 kHz [(]dB[)] = -[45]")
find_program(NASHKIT_NGSPICE ngspice)
if(NOT NASHKIT_NGSPICE)
  set_tests_properties(example.circuit_filter PROPERTIES DISABLED ON)
endif()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DHEADERS=${PROJECT_SOURCE_DIR}/include/nashkit
                             -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

set(compile ${CMAKE_CXX_COMPILER} -std=c++23 -DNASHKIT_COMPILED
    "-I$<JOIN:$<TARGET_PROPERTY:test_programs,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")

# For each likely mistake, the first error must be our own message.
function(nashkit_test_misuse mistake message)
  add_test(NAME misuse.${mistake} COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_first_error "nashkit: ${message}" ${compile}
                   -fsyntax-only -D${mistake} ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
endfunction()

nashkit_test_misuse(COST_SIGNATURE "costs must be")
nashkit_test_misuse(NOT_A_SET "an action set needs")
nashkit_test_misuse(PROJECTION_ONLY "this method keeps every play inside the set")
nashkit_test_misuse(OBSERVER_SIGNATURE "an observer must take")
nashkit_test_misuse(EIGEN_EXPRESSION "the simulator returns an Eigen expression")
nashkit_test_misuse(NOT_A_METHOD "the second argument must be a method")

# Eigen's alignment follows -march, so a program with other flags must not link to the library.
add_test(NAME misuse.OTHER_FLAGS COMMAND_EXPAND_LISTS
         COMMAND ${compile} -DEIGEN_MAX_ALIGN_BYTES=128 ${CMAKE_CURRENT_SOURCE_DIR}/other_flags.cpp
                 $<TARGET_FILE:nashkit_compiled_learning> -o other_flags)
set_tests_properties(misuse.OTHER_FLAGS PROPERTIES PASS_REGULAR_EXPRESSION
                     "undefined [^\n]*nashkit_compiled_needs_the_same_march")

# nashkit_test_consumer(CASE [LABEL]) runs one case of consumer/check.
function(nashkit_test_consumer case)
  add_test(NAME consumer.${case}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check ${case} ${PROJECT_SOURCE_DIR}
                   ${PROJECT_BINARY_DIR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
  set_tests_properties(consumer.${case} PROPERTIES LABELS "${ARGN}")
endfunction()

foreach(case fmt_order not_found parent_install)
  nashkit_test_consumer(${case})
endforeach()
# Each of these builds the library again, so only .ci/run selects them.
foreach(case archive_compiled fetch install)
  nashkit_test_consumer(${case} slow)
endforeach()
