package checkout

import "example.com/platform"

#Values: {
	tier: *"standard" | platform.#Tier
	// What prices are charged in.
	currency: *"EUR" | =~"^[A-Z]{3}$"
}

_service: platform.#Service & {
	name:  release.name
	team:  "payments"
	image: "registry.example.com/checkout:\(meta.appVersion)"
	tier:  values.tier
	env: CURRENCY: values.currency
	callers: ["storefront"]
}

objects: _service.objects
