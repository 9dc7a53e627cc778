title: A stored release
license: cc-by-4.0
