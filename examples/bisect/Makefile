CFLAGS = -O2

.PHONY: test
test: test_shapes
	./test_shapes

test_shapes: test_shapes.o shapes.o
