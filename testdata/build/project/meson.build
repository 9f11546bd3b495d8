project('sample', 'c', default_options: ['b_lundef=false'])
omit = get_option('omit')

subdir('lib')
subdir('tools')
