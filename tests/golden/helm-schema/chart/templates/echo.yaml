# {{ toJson .Values }}
