# {{ toJson .Values }}
# {{ .Values.count }} {{ typeOf .Values.count }}
