name: unversioned
version: latest
