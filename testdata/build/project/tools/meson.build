foreach name : ['app', 'app_again']
  executable(name, 'app.c', link_with: core)
endforeach

executable('twice', 'twice.c', link_with: omit == 'util' ? [] : [util])
