/* All that the library uses of MPI, and what it is in the binary interfaces of Open MPI and of MPICH. Intel's
 * MPI, Cray's and MVAPICH have MPICH's. testing/linking/mpi_interface.c compares this with their headers. */
#ifndef SCALIFT_MPI_INTERFACE_H
#define SCALIFT_MPI_INTERFACE_H

/* clang-format off */

/* The name, the object whose address it is in Open MPI, and its value in MPICH. */
#define EACH_MPI_OBJECT(apply) \
    apply(MPI_COMM_NULL, ompi_mpi_comm_null, 0x04000000) \
    apply(MPI_COMM_WORLD, ompi_mpi_comm_world, 0x44000000) \
    apply(MPI_COMM_SELF, ompi_mpi_comm_self, 0x44000001) \
    apply(MPI_REQUEST_NULL, ompi_request_null, 0x2c000000) \
    apply(MPI_INFO_NULL, ompi_mpi_info_null, 0x1c000000) \
    apply(MPI_ERRORS_RETURN, ompi_mpi_errors_return, 0x54000001) \
    apply(MPI_BYTE, ompi_mpi_byte, 0x4c00010d) \
    apply(MPI_INT, ompi_mpi_int, 0x4c000405) \
    apply(MPI_UNSIGNED, ompi_mpi_unsigned, 0x4c000406) \
    apply(MPI_FLOAT, ompi_mpi_float, 0x4c00040a) \
    apply(MPI_DOUBLE, ompi_mpi_double, 0x4c00080b) \
    apply(MPI_INT32_T, ompi_mpi_int32_t, 0x4c000439) \
    apply(MPI_INT64_T, ompi_mpi_int64_t, 0x4c00083a) \
    apply(MPI_UINT16_T, ompi_mpi_uint16_t, 0x4c00023c) \
    apply(MPI_UINT32_T, ompi_mpi_uint32_t, 0x4c00043d) \
    apply(MPI_OP_NULL, ompi_mpi_op_null, 0x18000000) \
    apply(MPI_MAX, ompi_mpi_op_max, 0x58000001) \
    apply(MPI_MIN, ompi_mpi_op_min, 0x58000002) \
    apply(MPI_SUM, ompi_mpi_op_sum, 0x58000003) \
    apply(MPI_BOR, ompi_mpi_op_bor, 0x58000008)

/* The name, and its values in Open MPI and in MPICH. */
#define EACH_MPI_NUMBER(apply) \
    apply(MPI_ANY_SOURCE, -1, -2) \
    apply(MPI_PROC_NULL, -2, -1) \
    apply(MPI_UNDEFINED, -32766, -32766) \
    apply(MPI_COMM_TYPE_SHARED, 0, 1) \
    apply(MPI_TAG_UB, 0, 0x64400001) \
    apply(MPI_IN_PLACE, 1, -1) \
    apply(MPI_STATUS_IGNORE, 0, 1)

/* The name, and a length that is enough for both. */
#define EACH_MPI_LENGTH(apply) \
    apply(MPI_MAX_PROCESSOR_NAME, 256) \
    apply(MPI_MAX_ERROR_STRING, 1024) \
    apply(MPI_MAX_LIBRARY_VERSION_STRING, 8192)

#define MPI_SENT const void *from, int sent, MPI_Datatype sent_type
#define MPI_RECEIVED void *to, int count, MPI_Datatype type

/* The name, the parameters, and the arguments that MPI gets. THEIR marks one that may be a constant from
 * above. A function that MAKES a handle stores it in `made`, and one that CHANGES a handle has it in
 * `changed`. */
#define EACH_MPI_FUNCTION(USES, MAKES, CHANGES) \
    USES(MPI_Abort, (MPI_Comm comm, int code), (THEIR(comm), code)) \
    USES(MPI_Error_string, (int code, char *text, int *length), (code, text, length)) \
    USES(MPI_Get_library_version, (char *text, int *length), (text, length)) \
    USES(MPI_Get_processor_name, (char *text, int *length), (text, length)) \
    USES(MPI_Comm_rank, (MPI_Comm comm, int *rank), (THEIR(comm), rank)) \
    USES(MPI_Comm_test_inter, (MPI_Comm comm, int *flag), (THEIR(comm), flag)) \
    USES(MPI_Comm_size, (MPI_Comm comm, int *size), (THEIR(comm), size)) \
    MAKES(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *made), (THEIR(comm), made)) \
    MAKES(MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *made), \
          (THEIR(comm), THEIR(color), key, made)) \
    MAKES(MPI_Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *made), \
          (THEIR(comm), THEIR(kind), key, THEIR(info), made)) \
    MAKES(MPI_Comm_group, (MPI_Comm comm, MPI_Group *made), (THEIR(comm), made)) \
    MAKES(MPI_Group_incl, (MPI_Group group, int count, const int *ranks, MPI_Group *made), \
          (THEIR(group), count, ranks, made)) \
    MAKES(MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made), \
          (THEIR(comm), THEIR(group), tag, made)) \
    CHANGES(MPI_Group_free, (MPI_Group *changed), (changed)) \
    CHANGES(MPI_Comm_free, (MPI_Comm *changed), (changed)) \
    USES(MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler), (THEIR(comm), THEIR(handler))) \
    USES(MPI_Comm_create_keyval, \
         (MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *forget, int *key, void *state), \
         (copy, forget, key, state)) \
    USES(MPI_Comm_get_attr, (MPI_Comm comm, int key, void *value, int *found), \
         (THEIR(comm), THEIR(key), value, found)) \
    USES(MPI_Comm_set_attr, (MPI_Comm comm, int key, void *value), (THEIR(comm), key, value)) \
    MAKES(MPI_Op_create, (MPI_User_function *function, int commutes, MPI_Op *made), \
          (function, commutes, made)) \
    MAKES(MPI_Type_create_hvector, \
          (int count, int length, MPI_Aint stride, MPI_Datatype type, MPI_Datatype *made), \
          (count, length, stride, THEIR(type), made)) \
    CHANGES(MPI_Type_commit, (MPI_Datatype *changed), (changed)) \
    CHANGES(MPI_Type_free, (MPI_Datatype *changed), (changed)) \
    USES(MPI_Ssend, (MPI_SENT, int rank, int tag, MPI_Comm comm), (THEIR(from), sent, THEIR(sent_type), THEIR(rank), tag, THEIR(comm))) \
    MAKES(MPI_Isend, (MPI_SENT, int rank, int tag, MPI_Comm comm, MPI_Request *made), \
          (THEIR(from), sent, THEIR(sent_type), THEIR(rank), tag, THEIR(comm), made)) \
    MAKES(MPI_Issend, (MPI_SENT, int rank, int tag, MPI_Comm comm, MPI_Request *made), \
          (THEIR(from), sent, THEIR(sent_type), THEIR(rank), tag, THEIR(comm), made)) \
    USES(MPI_Recv, (MPI_RECEIVED, int rank, int tag, MPI_Comm comm, MPI_Status *state), \
         (to, count, THEIR(type), THEIR(rank), tag, THEIR(comm), THEIR(state))) \
    MAKES(MPI_Irecv, (MPI_RECEIVED, int rank, int tag, MPI_Comm comm, MPI_Request *made), \
          (to, count, THEIR(type), THEIR(rank), tag, THEIR(comm), made)) \
    USES(MPI_Sendrecv, \
         (MPI_SENT, int receiver, int sent_tag, MPI_RECEIVED, int sender, int tag, MPI_Comm comm, MPI_Status *state), \
         (THEIR(from), sent, THEIR(sent_type), THEIR(receiver), sent_tag, to, count, THEIR(type), THEIR(sender), tag, THEIR(comm), \
          THEIR(state))) \
    USES(MPI_Iprobe, (int rank, int tag, MPI_Comm comm, int *found, MPI_Status *state), \
         (THEIR(rank), tag, THEIR(comm), found, THEIR(state))) \
    CHANGES(MPI_Test, (MPI_Request *changed, int *is_complete, MPI_Status *state), \
            (changed, is_complete, THEIR(state))) \
    CHANGES(MPI_Wait, (MPI_Request *changed, MPI_Status *state), (changed, THEIR(state))) \
    CHANGES(MPI_Cancel, (MPI_Request *changed), (changed)) \
    CHANGES(MPI_Request_free, (MPI_Request *changed), (changed)) \
    USES(MPI_Barrier, (MPI_Comm comm), (THEIR(comm))) \
    MAKES(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *made), (THEIR(comm), made)) \
    USES(MPI_Bcast, (MPI_RECEIVED, int root, MPI_Comm comm), (to, count, THEIR(type), root, THEIR(comm))) \
    MAKES(MPI_Ibcast, (MPI_RECEIVED, int root, MPI_Comm comm, MPI_Request *made), \
          (to, count, THEIR(type), root, THEIR(comm), made)) \
    USES(MPI_Gather, (MPI_SENT, MPI_RECEIVED, int root, MPI_Comm comm), \
         (THEIR(from), sent, THEIR(sent_type), to, count, THEIR(type), root, THEIR(comm))) \
    USES(MPI_Allgather, (MPI_SENT, MPI_RECEIVED, MPI_Comm comm), (THEIR(from), sent, THEIR(sent_type), to, count, THEIR(type), THEIR(comm))) \
    MAKES(MPI_Iallgather, (MPI_SENT, MPI_RECEIVED, MPI_Comm comm, MPI_Request *made), \
          (THEIR(from), sent, THEIR(sent_type), to, count, THEIR(type), THEIR(comm), made)) \
    USES(MPI_Allreduce, (const void *from, MPI_RECEIVED, MPI_Op op, MPI_Comm comm), \
         (THEIR(from), to, count, THEIR(type), THEIR(op), THEIR(comm))) \
    MAKES(MPI_Iallreduce, (const void *from, MPI_RECEIVED, MPI_Op op, MPI_Comm comm, MPI_Request *made), \
          (THEIR(from), to, count, THEIR(type), THEIR(op), THEIR(comm), made)) \
    MAKES(MPI_Ireduce, (const void *from, MPI_RECEIVED, MPI_Op op, int root, MPI_Comm comm, MPI_Request *made), \
          (THEIR(from), to, count, THEIR(type), THEIR(op), root, THEIR(comm), made))

/* clang-format on */

#endif
