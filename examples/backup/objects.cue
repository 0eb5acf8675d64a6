@extern(embed)

package backup

// After a change to crd.yaml, run `cuechart vendor --crd crd.yaml`.
import storagev1 "storage.example.com/v1"

// It is applied before the objects, and never deleted.
crds: {
	backups: _ @embed(file=crd.yaml)
}

#Values: {
	// The volume claims to back up, by name. The CRD says what each field may be.
	claims: [string]: {
		schedule: *"daily" | string
		keep:     *7 | int
	}
	claims: data: {}
}

objects: backups: [for volume, plan in values.claims {
	storagev1.#Backup & {
		metadata: name: "\(release.name)-\(volume)"
		spec: {claim: volume, schedule: plan.schedule, keep: plan.keep}
	}
}]
