package pantry

import "cuechart.dev/helm"

notes: "The pantry has \((helm.Text & {of: values.shelves}).out) shelves.\n"
