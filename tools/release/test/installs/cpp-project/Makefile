CXXFLAGS = -std=c++11 -Wall -Werror

all: app codelets.gp

codelets.gp: codelets.cpp
	popc -O3 -target ipu2 $< -o $@

libsteps.so: steps.cpp steps.hpp
	$(CXX) $(CXXFLAGS) -shared -fPIC $< -o $@ -lpoplar -lpopops

app: main.cpp libsteps.so
	$(CXX) $(CXXFLAGS) $< -o $@ -L. -lsteps -Wl,-rpath,'$$ORIGIN' -lpoplar -lpoputil -lpopops -lpoplin -lpopnn -lpoprand -lgcl -lpopdist
