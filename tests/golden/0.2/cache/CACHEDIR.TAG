Signature: 8a477f597d28d172789f06886806bc55
# raykiln can bake all of this again.
