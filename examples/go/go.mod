module intentd

go 1.19
