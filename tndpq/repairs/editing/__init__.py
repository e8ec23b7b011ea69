"""A fitted model as trees and weights that can be changed, and written back in its own format."""
