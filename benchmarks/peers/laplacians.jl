# Times Laplacians.jl's `sparsify` on each case that it is sent, and replies as
# benchmarks/kernels/contestants.py does.
# Usage: julia laplacians.jl CHECKOUT EPSILON
# Only the files that `sparsify` needs are loaded, so the package's dependencies need no installing.

module Laplacians
using LinearAlgebra, Printf, Random, SparseArrays, Statistics
const V06 = 1
const Vcur = 2
for name in split("""IJV fastCSC graphUtils graphOps graphAlgs pcg solverInterface
                     approxCholTypes approxChol sparsify""")
    include(joinpath(Main.ARGS[1], "src", "$name.jl"))
end
end

using Random, SparseArrays

"A file holds int64 rows, int64 columns and float64 weights, one array after another."
function load(path)
    rows, columns, weights = eachcol(reshape(reinterpret(Int64, read(path)), :, 3))
    sparse(rows .+ 1, columns .+ 1, collect(reinterpret(Float64, weights)))
end

function main(epsilon, folder, clock)
    now() = clock == "cpu" ? ccall(:clock, Clong, ()) / 1e6 : time_ns() / 1e9
    Random.seed!(0)
    Laplacians.sparsify(load(joinpath(folder, "warm-up.bin")); ep=epsilon)
    adjacency, times, answer = load(joinpath(folder, "case.bin")), Float64[], nothing
    GC.gc(); println(getpid()); flush(stdout)
    while length(times) < 25 && sum(times) < (length(times) < 2 ? 4 : 0.4)
        started = now()
        answer = Laplacians.sparsify(adjacency; ep=epsilon)
        push!(times, now() - started)
        length(times) == 1 && (println("answered"); flush(stdout))
    end
    rows, columns, weights = findnz(answer)
    write(joinpath(folder, "answer.bin"), rows .- 1, columns .- 1, weights)
    println("{\"seconds\": $(minimum(times))}")
    println("done"); flush(stdout)
end

for request in eachline(stdin)
    _, folder, clock, _ = split(request, '\t')
    main(parse(Float64, ARGS[2]), folder, clock)
end
