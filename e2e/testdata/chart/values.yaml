image: example.com/web:1
password: chart-passw0rd
# How many more ConfigMaps to make.
extra: 0
