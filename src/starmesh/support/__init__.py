"""What every layer needs: errors, compiled kernels, threads, memory limits and safe output."""
