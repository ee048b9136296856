find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
pybind11_add_module(_core NO_EXTRAS module.cpp dsp.cpp wavelet.cpp engine.cpp stream.cpp trend.cpp waves.cpp
                    neighbours.cpp area_interval.cpp
                    ${deckwave_objects})
target_link_libraries(_core PRIVATE deckwave_engine deckwave_trend deckwave_waves Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS _core DESTINATION deckwave)
