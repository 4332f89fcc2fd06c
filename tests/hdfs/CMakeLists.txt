tusk_test(hdfs tusk_io tusk_datanode tusk_namenode)
add_dependencies(hdfs_test tusk tusk-namenode tusk-datanode tusk-secondarynamenode)
