package app

// Mine.
