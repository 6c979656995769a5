# Run at build time: writes OUTPUT, which defines a digest of VERSION and the SPIR-V of KERNELS.
# A tuning is stored under it, so the command and the Python package of one build share theirs.

set(hashes ${VERSION})
foreach(kernel IN LISTS KERNELS)
  file(SHA256 ${kernel}.spv hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 digest ${hashes})
string(SUBSTRING ${digest} 0 16 digest)
file(WRITE ${OUTPUT}
     "namespace lockstep::runtime {\nextern const char* const kBuildDigest = \"${digest}\";\n}\n")
