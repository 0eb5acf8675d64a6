apiVersion: v2
name: shop
description: A small web shop, with a database migration before each release
version: 1.0.0
appVersion: "2.4.0"
