{{ fail "a library's templates never run" }}
