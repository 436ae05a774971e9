# Only the two files of one name go through fma-cc, which keeps the test short.
.PHONY: check
check: test.o left/util.o right/util.o
	$(CXX) $^ -o test && ./test

%/util.o: %/util.cpp
	cd $* && fma-cc $(CXX) -O2 -I../include -c util.cpp
