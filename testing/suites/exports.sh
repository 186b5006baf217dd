# shellcheck shell=bash disable=SC2154
# The names that the library must export, with their versions.

# Written out, so that none can vanish unnoticed. A release adds its new names; none is ever removed.
released_names() {
    local name
    for name in version status_string last_error print_info create destroy set_stream get_stream get_device set_math \
        get_math set_next_math begin_workspace_query end_workspace_query set_workspace malloc free register \
        deregister grid_create grid_from_blacs grid_destroy grid_info matrix_init matrix_from_scalapack \
        matrix_set_order numroc gemm symm hemm syrk herk syr2k her2k trsm trmm geadd tradd gemr2d trmr2d potrf \
        potrs posv potri trtri getrf getrs gesv sygst syevd syevx sygvx matmul_desc_create matmul_desc_destroy \
        matmul_desc_set matmul_desc_get matmul matmul_candidates set_heuristics_capacity get_heuristics_capacity \
        transform vector_column vector_row vector_local dot dotc nrm2 asum iamax axpy scal copy swap gemv ger \
        gerc dgmm gemm_batched gemm_strided gemv_batched ger_batched logger_set_level logger_set_mask \
        logger_set_file logger_open_file logger_set_callback logger_force_disable grid_create_f gemr2d_f \
        trmr2d_f; do
        echo "scalift_$name@@SCALIFT_0.1"
    done
    for name in p{s,d,c,z}{gemm,symm,syrk,syr2k,trsm,trmm,geadd,tradd,potrf,potrs,posv,potri,trtri,getrf,getrs,gesv} \
        p{s,d}{tran,syev,syevd,syevx,syevr,sygst,syngst,sygvx} p{s,d,c,z,i}{gemr2d,trmr2d} \
        p{s,d,c,z}{geqrf,geqpf,gelqf,gels,gesvd,getri,lauum,trtrs} p{s,d}or{m,g}{qr,lq} p{c,z}un{m,g}{qr,lq} \
        p{c,z}{hemm,herk,her2k,tranu,tranc,heev,heevd,heevx,heevr,hegst,hengst,hegvx}; do
        printf '%s@@SCALIFT_SCALAPACK\n' "$name"{,_,__} "${name^^}"
    done
    printf '%s@@SCALIFT_SCALAPACK\n' Cp{s,d,c,z,i}{gemr2d,trmr2d}
    printf 'scalift_%s@@SCALIFT_0.2\n' \
        candidate_capability candidate_configure candidate_ids candidate_init gelqf gels geqrf gesvd \
        get_asynchronous get_diagonal getri global_to_local grid_create_local lange lanhe lansy laset lauum \
        local_to_global matmul_check matrix_local_size matrix_malloc orglq orgqr ormlq ormqr set_asynchronous \
        set_diagonal set_next_compute set_offload set_setting shift synchronize trace
    printf 'scalift_%s@@SCALIFT_0.3\n' \
        check_actuals_f dequantize forget_actuals_f geqpf get_library_version grid_from_nccl note_actual_f quantize \
        set_16f_scalar_type status_name transform_strided trtrs
    printf '%s@@SCALIFT_COSMA\n' cosma_p{s,d,c,z}gemm{,_} COSMA_P{S,D,C,Z}GEMM{,_}
    echo elpa_init@@SCALIFT_ELPA
    printf '%s@SCALIFT_ELPA\n' {,__elpa_impl_MOD_}elpa_{setup,autotune_step,autotune_set_best} \
        {,__elpa_impl_MOD_}elpa_eigen{vectors,values}_{a_h_a,all_host_arrays}_{f,d,fc,dc} \
        {,__elpa_impl_MOD_}elpa_{generalized_eigen{vectors,values},cholesky,invert_trm,hermitian_multiply}{,_a_h_a}_{f,d,fc,dc} \
        elpa_{{,generalized_}eigen{vectors,values},cholesky,invert_triangular,hermitian_multiply}_{float,double}{,_complex}
    printf '%s@@SCALIFT_SCALAPACK\n' descinit_ Cblacs_grid{init,map} blacs_grid{init,map}_
    printf 'elpa_%s@SCALIFT_ELPA\n' eigen{vectors,values}_{f,d,fc,dc} pxgemm_multiply_{a_h_a_{f,d,fc,dc},{float,double}{,_complex}} \
        skew_eigen{vectors,values}_{{,a_h_a_,all_host_arrays_}{f,d},float,double}
}

# The functions of scalift.h and fortran.h that no release has had, without scalift_.
new_functions() {
    grep -hoP '^(?!typedef)\w[\w *]*\bscalift_\K\w+(?=\()' "$source_dir"/src/api/{scalift,fortran}.h |
        grep -vxFf <(released_names | sed -n 's/^scalift_\(.*\)@@.*/\1/p')
}

declared_names() {
    local name
    echo scalift_take_lapack_call@@SCALIFT_PRIVATE
    new_functions | sed 's/.*/scalift_&@@SCALIFT_0.4/'
    awk '/^[sdcz]+ / { for (i = 1; i <= length($1); i++) print "p" substr($1, i, 1) $2 }' "$source_dir/src/shim/scalapack.txt" |
        while read -r name; do
            printf '%s@@SCALIFT_SCALAPACK\n' "$name"{,_,__} "${name^^}"
        done
}
