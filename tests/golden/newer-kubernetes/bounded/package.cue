package bounded

meta: {name: "bounded", version: "1.0.0"}
#Values: {
	port: *80 | int & >=1 & <=65535
	share: *0 | number & >0.5 & <1
}
values: #Values
objects: {}
