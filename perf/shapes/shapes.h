// `artgc shapes`: runs each shape at its full size and at a tenth, to show how its cost grows.
#pragma once

int shapes_command(int argc, char **argv);
