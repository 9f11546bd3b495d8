util = static_library('util', 'util.c')
gpu = shared_library('gpu', 'gpu.c', version: '1.2.3', soversion: '1')
core = shared_library('sample_core', 'core.c', link_with: omit == 'gpu' ? [util] : [util, gpu])
